# Drafted by claude:scripted. Edit it, then score with: truepass skill eval SKILL --rubric THIS_FILE
version: 1
criteria:
  - name: "owners"
    weight: 3
    levels:
      1: "담당자 1"
      2: "담당자 2"
      3: "담당자 3"
      4: "담당자 4"
      5: "담당자 5"
  - name: "dates"
    weight: 1
    levels:
      1: "담당자 1"
      2: "담당자 2"
      3: "담당자 3"
      4: "담당자 4"
      5: "담당자 5"
# examples:
#   - output: A sample of work.
#     scores: {"owners": 2}
#     reason: Why it earns that.
