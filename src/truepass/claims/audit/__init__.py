"""`truepass audit`: rules on every turn of saved transcripts. The entry point is `api.audit_transcripts`."""
