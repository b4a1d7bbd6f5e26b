version: 1
title: 합계
requirements: {R1: two numbers are added}
scenes:
  - name: one and two make three
    covers: [R1]
    if_broken: -1 is printed
    run: python -B -S -c 'import calc; print(calc.add(1, 2))'
    expect: {stdout: "3"}
  - name: the tone
    human: Does the message feel friendly?
  - name: the page matches its design
    if_broken: the total is missing
    later: the page is built
    page: {path: index.html}
    expect: {mockup: .truepass/specs/total.html}
