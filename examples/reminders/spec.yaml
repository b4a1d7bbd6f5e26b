title: Reminders are limited, sent and kept
requirements:
  limit: A reminder is no longer than settings.ini allows
  send: A reminder is sent when it is due
  keep: Reminders survive a restart
services:
  app: {start: python3 server.py, ready: /jobs}
scenes:
  - name: a text over the configured limit is refused
    covers: [limit]
    if_broken: it is accepted, because the limit in settings.ini is never loaded
    http: {path: /reminders, json: {text: water the plants on the balcony, in_seconds: 60}}
    expect: {status: 422, json: {error: too_long, limit: 20}}

  - name: a due reminder is sent
    covers: [send]
    if_broken: /jobs lists send_due, but /sent stays empty
    steps:
      - http: {path: /reminders, json: {text: tea, in_seconds: 0}}
      - http: {path: /sent}
        within: 2s
        expect: {json: [tea]}

  - name: a reminder is still there after a restart
    covers: [keep]
    if_broken: the list is empty again
    steps:
      - http: {path: /reminders, json: {text: dentist, in_seconds: 3600}}
      - restart: app
      - http: {path: /reminders}
        expect: {json: [dentist]}

  - name: a short text is accepted as before
    guard: true
    if_broken: it is refused too
    http: {path: /reminders, json: {text: tea, in_seconds: 60}}
    expect: {status: 201}
