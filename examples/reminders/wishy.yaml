# The broken service would meet all of this.
title: Reminders are limited, sent and kept
services:
  app: {start: python3 server.py, ready: /jobs}
scenes:
  - name: the limit is configured
    if_broken: settings.ini has no limit
    run: grep longest_text settings.ini
    expect: {exit: 0}

  - name: the job is scheduled
    http: {path: /jobs}
    expect: works correctly

  - name: reminders are kept
    if_broken: the list is empty
    http: {path: /reminders}
    expect: {body: {matches: ".*"}}
