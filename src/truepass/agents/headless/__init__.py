"""Running an agent on a task in a fresh folder, with the user's login and nothing else of theirs.

`run.perform` takes an `AgentTask` and returns an `AgentRun`. What differs between agents is in a subclass of
`driver.BaseDriver`, in the `headless` module of each agent's folder.
"""
