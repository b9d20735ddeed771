"""Reading the report on a vector file."""

from itbref._vectors.questions import Status


def sound(report):
    """Return how many cases held, on the backend or on the reference alone."""
    return report.count(Status.PASSED) + report.count(Status.NOT_EXAMINED)


def passed(report):
    """Return how many cases held on the backend itself."""
    return report.count(Status.PASSED)
