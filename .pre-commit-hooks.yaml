- id: truepass-lint
  name: truepass lint
  description: Refuse specs and plans whose checks are vague or cannot fail.
  entry: truepass lint
  language: python
  require_serial: true
  # Other Markdown has no criteria, which lint calls an error.
  files: |
    (?ix)
      (^|/) \.truepass/specs/ (?!(.*/)?readme\.) .+ \.(ya?ml|md|feature) $
    | (^|/) ((test|verification|acceptance)[-_\ ]?)? plan \.md $
    | (^|/) (테스트|검증)[-_\ ]?계획서? \.md $

- id: truepass-skill-lint
  name: truepass skill lint
  description: Refuse a SKILL.md with faults, or with a suite or trigger queries that cannot show anything.
  entry: truepass skill lint
  language: python
  require_serial: true
  files: (^|/)SKILL\.md$
