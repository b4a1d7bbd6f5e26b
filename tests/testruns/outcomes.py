def outcomes(results):
    """Each test's outcome, with `lacking` for a failure on a missing name, and each file that did not load."""
    tests = {case.id: "lacking" if case.missing_name else case.outcome for case in results.cases}
    return tests | {failure.scope: "unloaded" for failure in results.load_failures}


def case(results, ending):
    (found,) = (case for case in results.cases if case.id.endswith(ending))
    return found


def retried(results):
    return [case.id for case in results.cases if case.was_retried]


def unexpected_passes(results):
    return [case.id for case in results.cases if case.is_unexpected_pass]
