from documents.readers import dispatch, read_file
from documents.readers.file_types import extension_of
from documents.readers.places import take_marks
from documents.readers.protocol import Parent
from documents.splitting import split_statements


class NoParent(Parent):
    """Lets a reader run in the test's own process, which saves starting another."""

    def __init__(self):
        super().__init__(None)

    def tell(self, tag, payload=b""):
        pass

    def ask(self, tag):
        return b""


NO_PARENT = NoParent()  # OCR keeps an engine for each parent


def ignore_progress(done, total):
    pass


def read(name, data):
    """The file's text, from a child process as a worker gets it."""
    return read_file(name, data, ignore_progress).text


def read_here(name, data):
    data = data.encode() if isinstance(data, str) else data
    return take_marks(dispatch.read(extension_of(name), data, NO_PARENT))


def memories(name, data):
    """What the file's memories would say."""
    return [each.text for each in split_statements(read_here(name, data)[0], 3000)]


def places(name, data):
    """The first line of each page, slide or sheet, by its number or name."""
    text, found = read_here(name, data)
    return {place.name: text[place.start :].partition("\n")[0] for place in found}
