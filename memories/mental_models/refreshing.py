from banks.operations.jobs import Job


def refresh_model(job: Job) -> None:
    raise NotImplementedError
