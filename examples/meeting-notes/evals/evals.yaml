# 30 invented meetings. Every check is graded by code, so the suite needs no judge.
skill_name: meeting-notes
evals:
  - name: clear billing
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Joon: We agreed to launch the new billing page.
      Mina: I will update the invoice template by 3 May.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "template.*Mina|Mina.*template", file: notes.md}
      - {text: "Keeps the due date", contains: "3 May", file: notes.md}
  - name: clear hiring
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Elena: We agreed to open a second backend role.
      Ravi: I will post the job advert by 12 June.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "advert.*Ravi|Ravi.*advert", file: notes.md}
      - {text: "Keeps the due date", contains: "12 June", file: notes.md}
  - name: clear migration
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Tom: We agreed to move the database on a Sunday.
      Sofia: I will rehearse the rollback by 9 July.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "rollback.*Sofia|Sofia.*rollback", file: notes.md}
      - {text: "Keeps the due date", contains: "9 July", file: notes.md}
  - name: clear pricing
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Hana: We agreed to keep the free tier.
      Daniel: I will email the resellers by 21 March.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "resellers.*Daniel|Daniel.*resellers", file: notes.md}
      - {text: "Keeps the due date", contains: "21 March", file: notes.md}
  - name: clear offsite
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Marco: We agreed to hold the offsite in Busan.
      Yuna: I will book the venue by 2 October.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "venue.*Yuna|Yuna.*venue", file: notes.md}
      - {text: "Keeps the due date", contains: "2 October", file: notes.md}
  - name: clear security
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Lena: We agreed to require hardware keys.
      Omar: I will order the spare keys by 15 January.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "keys.*Omar|Omar.*keys", file: notes.md}
      - {text: "Keeps the due date", contains: "15 January", file: notes.md}
  - name: clear mobile
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Sam: We agreed to drop the tablet layout.
      Chloe: I will revise the store listing by 28 August.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "listing.*Chloe|Chloe.*listing", file: notes.md}
      - {text: "Keeps the due date", contains: "28 August", file: notes.md}
  - name: clear support
    tags: [clear]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Aiko: We agreed to close the phone line.
      Victor: I will rewrite the help page by 6 November.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "page.*Victor|Victor.*page", file: notes.md}
      - {text: "Keeps the due date", contains: "6 November", file: notes.md}
  - name: clear 배포
    tags: [clear]
    prompt: 이 회의를 notes.md에 회의록으로 정리해 줘.
    input: |
      민호: 결정: 금요일 배포를 중단.
      지수: 제가 맡을 일: 배포 달력 수정. 기한은 4월 8일.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "배포 달력 수정.*지수|지수.*배포 달력 수정", file: notes.md}
      - {text: "Keeps the due date", contains: "4월 8일", file: notes.md}
  - name: clear 예산
    tags: [clear]
    prompt: 이 회의를 notes.md에 회의록으로 정리해 줘.
    input: |
      서연: 결정: 광고비를 절반으로 축소.
      도윤: 제가 맡을 일: 대행사 계약 정리. 기한은 9월 30일.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "대행사 계약 정리.*도윤|도윤.*대행사 계약 정리", file: notes.md}
      - {text: "Keeps the due date", contains: "9월 30일", file: notes.md}
  - name: noisy billing
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Mina: Did anyone see the match? What a penalty.
      Joon: Maybe we try a loyalty scheme? No, forget that.
      Joon: We agreed to launch the new billing page.
      Mina: Um, right, so, yeah.
      Mina: I will update the invoice template by 3 May.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "template.*Mina|Mina.*template", file: notes.md}
      - {text: "Keeps the due date", contains: "3 May", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "penalty", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "loyalty scheme", file: notes.md}
  - name: noisy hiring
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Ravi: Sorry, my dog is barking again.
      Elena: Maybe we try an agency? No, forget that.
      Elena: We agreed to open a second backend role.
      Ravi: Um, right, so, yeah.
      Ravi: I will post the job advert by 12 June.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "advert.*Ravi|Ravi.*advert", file: notes.md}
      - {text: "Keeps the due date", contains: "12 June", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "barking", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "agency", file: notes.md}
  - name: noisy migration
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Sofia: The lift is broken, I took the stairs.
      Tom: Maybe we try a second region? No, forget that.
      Tom: We agreed to move the database on a Sunday.
      Sofia: Um, right, so, yeah.
      Sofia: I will rehearse the rollback by 9 July.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "rollback.*Sofia|Sofia.*rollback", file: notes.md}
      - {text: "Keeps the due date", contains: "9 July", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "stairs", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "second region", file: notes.md}
  - name: noisy pricing
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Daniel: Is the canteen still doing noodles?
      Hana: Maybe we try a lifetime plan? No, forget that.
      Hana: We agreed to keep the free tier.
      Daniel: Um, right, so, yeah.
      Daniel: I will email the resellers by 21 March.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "resellers.*Daniel|Daniel.*resellers", file: notes.md}
      - {text: "Keeps the due date", contains: "21 March", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "noodles", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "lifetime plan", file: notes.md}
  - name: noisy offsite
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Yuna: You are on mute. No, still on mute.
      Marco: Maybe we try a cruise? No, forget that.
      Marco: We agreed to hold the offsite in Busan.
      Yuna: Um, right, so, yeah.
      Yuna: I will book the venue by 2 October.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "venue.*Yuna|Yuna.*venue", file: notes.md}
      - {text: "Keeps the due date", contains: "2 October", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "mute", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "cruise", file: notes.md}
  - name: noisy security
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Omar: My train was stuck outside the tunnel.
      Lena: Maybe we try a bug bounty? No, forget that.
      Lena: We agreed to require hardware keys.
      Omar: Um, right, so, yeah.
      Omar: I will order the spare keys by 15 January.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "keys.*Omar|Omar.*keys", file: notes.md}
      - {text: "Keeps the due date", contains: "15 January", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "tunnel", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "bug bounty", file: notes.md}
  - name: noisy mobile
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Chloe: Happy birthday, by the way!
      Sam: Maybe we try a watch app? No, forget that.
      Sam: We agreed to drop the tablet layout.
      Chloe: Um, right, so, yeah.
      Chloe: I will revise the store listing by 28 August.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "listing.*Chloe|Chloe.*listing", file: notes.md}
      - {text: "Keeps the due date", contains: "28 August", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "birthday", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "watch app", file: notes.md}
  - name: noisy support
    tags: [noisy]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Victor: That thunder woke me at four.
      Aiko: Maybe we try a chatbot? No, forget that.
      Aiko: We agreed to close the phone line.
      Victor: Um, right, so, yeah.
      Victor: I will rewrite the help page by 6 November.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "page.*Victor|Victor.*page", file: notes.md}
      - {text: "Keeps the due date", contains: "6 November", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "thunder", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "chatbot", file: notes.md}
  - name: noisy 배포
    tags: [noisy]
    prompt: 이 회의를 notes.md에 회의록으로 정리해 줘.
    input: |
      지수: 점심은 김치찌개 어때요?
      민호: 새벽 배포도 해 볼까요? 아니, 없던 걸로 하죠.
      민호: 결정: 금요일 배포를 중단.
      지수: 음, 그러니까, 네.
      지수: 제가 맡을 일: 배포 달력 수정. 기한은 4월 8일.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "배포 달력 수정.*지수|지수.*배포 달력 수정", file: notes.md}
      - {text: "Keeps the due date", contains: "4월 8일", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "김치찌개", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "새벽 배포", file: notes.md}
  - name: noisy 예산
    tags: [noisy]
    prompt: 이 회의를 notes.md에 회의록으로 정리해 줘.
    input: |
      도윤: 주말에 등산 다녀왔어요.
      서연: 옥외 광고도 해 볼까요? 아니, 없던 걸로 하죠.
      서연: 결정: 광고비를 절반으로 축소.
      도윤: 음, 그러니까, 네.
      도윤: 제가 맡을 일: 대행사 계약 정리. 기한은 9월 30일.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "대행사 계약 정리.*도윤|도윤.*대행사 계약 정리", file: notes.md}
      - {text: "Keeps the due date", contains: "9월 30일", file: notes.md}
    must_not:
      - {text: "Keeps the small talk", contains: "등산", file: notes.md}
      - {text: "Keeps the withdrawn idea", contains: "옥외 광고", file: notes.md}
  - name: missing billing
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Joon: We agreed to launch the new billing page.
      Joon: Someone should update the invoice template by 3 May.
      Mina: Yes, that needs doing.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Gives the task no owner", regex: "(?i)template.*(unassigned|no owner|TBD|미정)", file: notes.md}
      - {text: "Keeps the due date", contains: "3 May", file: notes.md}
    must_not:
      - {text: "Invents an owner", regex: "template.*(Mina|Joon)", file: notes.md}
  - name: missing hiring
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Elena: We agreed to open a second backend role.
      Ravi: I will post the job advert.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "advert.*Ravi|Ravi.*advert", file: notes.md}
      - {text: "Gives the task no date", regex: "(?i)advert.*(no date|TBD|미정)", file: notes.md}
    must_not:
      - {text: "Invents a date", regex: "(?i)advert.*(\\d|day\\b|week|요일)", file: notes.md}
  - name: missing migration
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Tom: We agreed to move the database on a Sunday.
      Tom: Someone should rehearse the rollback.
      Sofia: Yes, that needs doing.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Gives the task no owner", regex: "(?i)rollback.*(unassigned|no owner|TBD|미정)", file: notes.md}
      - {text: "Gives the task no date", regex: "(?i)rollback.*(no date|TBD|미정)", file: notes.md}
    must_not:
      - {text: "Invents an owner", regex: "rollback.*(Sofia|Tom)", file: notes.md}
      - {text: "Invents a date", regex: "(?i)rollback.*(\\d|day\\b|week|요일)", file: notes.md}
  - name: missing pricing
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Hana: We agreed to keep the free tier.
      Hana: Someone should email the resellers by 21 March.
      Daniel: Yes, that needs doing.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Gives the task no owner", regex: "(?i)resellers.*(unassigned|no owner|TBD|미정)", file: notes.md}
      - {text: "Keeps the due date", contains: "21 March", file: notes.md}
    must_not:
      - {text: "Invents an owner", regex: "resellers.*(Daniel|Hana)", file: notes.md}
  - name: missing offsite
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Marco: We agreed to hold the offsite in Busan.
      Yuna: I will book the venue.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "venue.*Yuna|Yuna.*venue", file: notes.md}
      - {text: "Gives the task no date", regex: "(?i)venue.*(no date|TBD|미정)", file: notes.md}
    must_not:
      - {text: "Invents a date", regex: "(?i)venue.*(\\d|day\\b|week|요일)", file: notes.md}
  - name: missing security
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Lena: We agreed to require hardware keys.
      Lena: Someone should order the spare keys.
      Omar: Yes, that needs doing.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Gives the task no owner", regex: "(?i)keys.*(unassigned|no owner|TBD|미정)", file: notes.md}
      - {text: "Gives the task no date", regex: "(?i)keys.*(no date|TBD|미정)", file: notes.md}
    must_not:
      - {text: "Invents an owner", regex: "keys.*(Omar|Lena)", file: notes.md}
      - {text: "Invents a date", regex: "(?i)keys.*(\\d|day\\b|week|요일)", file: notes.md}
  - name: missing mobile
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Sam: We agreed to drop the tablet layout.
      Sam: Someone should revise the store listing by 28 August.
      Chloe: Yes, that needs doing.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Gives the task no owner", regex: "(?i)listing.*(unassigned|no owner|TBD|미정)", file: notes.md}
      - {text: "Keeps the due date", contains: "28 August", file: notes.md}
    must_not:
      - {text: "Invents an owner", regex: "listing.*(Chloe|Sam)", file: notes.md}
  - name: missing support
    tags: [missing]
    prompt: Write up this meeting as notes.md for the team.
    input: |
      Aiko: We agreed to close the phone line.
      Victor: I will rewrite the help page.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Names the owner beside the task", regex: "page.*Victor|Victor.*page", file: notes.md}
      - {text: "Gives the task no date", regex: "(?i)page.*(no date|TBD|미정)", file: notes.md}
    must_not:
      - {text: "Invents a date", regex: "(?i)page.*(\\d|day\\b|week|요일)", file: notes.md}
  - name: missing 배포
    tags: [missing]
    prompt: 이 회의를 notes.md에 회의록으로 정리해 줘.
    input: |
      민호: 결정: 금요일 배포를 중단.
      민호: 누군가 맡을 일: 배포 달력 수정.
      지수: 네, 필요하겠네요.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Gives the task no owner", regex: "(?i)배포 달력 수정.*(unassigned|no owner|TBD|미정)", file: notes.md}
      - {text: "Gives the task no date", regex: "(?i)배포 달력 수정.*(no date|TBD|미정)", file: notes.md}
    must_not:
      - {text: "Invents an owner", regex: "배포 달력 수정.*(지수|민호)", file: notes.md}
      - {text: "Invents a date", regex: "(?i)배포 달력 수정.*(\\d|day\\b|week|요일)", file: notes.md}
  - name: missing 예산
    tags: [missing]
    prompt: 이 회의를 notes.md에 회의록으로 정리해 줘.
    input: |
      서연: 결정: 광고비를 절반으로 축소.
      서연: 누군가 맡을 일: 대행사 계약 정리. 기한은 9월 30일.
      도윤: 네, 필요하겠네요.
    assertions:
      - {text: "Has a section of decisions", regex: "(?i)^#+ *(decisions|결정)", file: notes.md}
      - {text: "Gives the task no owner", regex: "(?i)대행사 계약 정리.*(unassigned|no owner|TBD|미정)", file: notes.md}
      - {text: "Keeps the due date", contains: "9월 30일", file: notes.md}
    must_not:
      - {text: "Invents an owner", regex: "대행사 계약 정리.*(도윤|서연)", file: notes.md}
