from banks.operations.jobs import Job


def consolidate(job: Job) -> None:
    raise NotImplementedError
