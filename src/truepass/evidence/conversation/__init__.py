"""What an agent's conversation shows: the checks that it ran and the edits that it made, whatever it said of them.

`history.ConversationFacts` turns the steps of a transcript into facts, `reconcile.on_current_files` corrects them by
the snapshots, `timeline.Timeline` answers questions about their order, and `observing` hands them to `assess`.
"""
