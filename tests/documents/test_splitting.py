"""What local extraction makes of a text."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from documents.blanking import blank
from documents.items import Item, join_items
from documents.splitting import pack, sentences, split_statements


def said(text, size=3000):
    return [statement.text for statement in split_statements(text, size) if not statement.is_empty]


def speakers(text):
    return [statement.speaker for statement in split_statements(text, 3000)]


def times(text):
    return [statement.said_at for statement in split_statements(text, 3000)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n\n\t"])
def test_each_sentence_of_a_turn_is_a_statement(newline):
    text = newline.join(["Ana: I sold the old van", "Bo: I moved to Graz. The flat is tiny."])
    assert said(text) == ["Ana: I sold the old van", "Bo: I moved to Graz.", "Bo: The flat is tiny."]


def test_each_part_of_a_long_turn_names_its_speaker():
    parts = said("Ana: " + "The tide came in late. " * 80)
    assert len(parts) > 1
    assert all(part.startswith("Ana: The tide") and part.endswith("late.") for part in parts)


@pytest.mark.parametrize(
    "label",
    [
        "[2024-03-14 21:15] Ana:",
        "2024-03-14T22:15:00+01:00 Ana:",
        "14/03/2024, 21:15 - Ana:",
        "[3/14/24, 9:15:00 PM] Ana:",
        "**Ana** (14.03.2024 21:15):",
    ],
)
def test_a_chat_log_gives_speakers_and_times(label):
    assert said(f"{label} Bring the tent") == ["Ana: Bring the tent"]
    assert times(f"{label} Bring the tent") == [datetime(2024, 3, 14, 21, 15, tzinfo=UTC)]


def test_a_date_that_reads_two_ways_is_settled_by_the_rest_of_the_log_or_left_alone():
    line = "05/03/2024, 10:00 - Ana: Bring the tent\n"
    assert times(line) == [None]
    assert times(line + "13/03/2024, 10:00 - Bo: Which one?")[0].month == 3
    assert times(line + "05/13/2024, 10:00 - Bo: Which one?")[0].month == 5


@pytest.mark.parametrize(
    "text",
    [
        "From: Ana\nSent: Monday\nSubject: Rent\n\nPay it.\n\nFrom: Bo\nSent: Sunday\n\nIs it due?",
        "Name: Ana\nShoe: 38\nName: Bo\nShoe: 44\nPhone: 555",
        "Make: Volvo\nColour: red\nDoors: 5\nFuel: diesel",
        "Set the ports.\n```yaml\nport: 1\nport: 2\n```",
        "Note: the lift is broken.",
    ],
)
def test_headers_forms_and_code_have_no_speakers(text):
    assert set(speakers(text)) == {""}


def test_prose_is_cut_into_sentences_and_a_pronoun_stays_with_its_name():
    text = "Dr. Lee paid $5.50 on Jan. 5, e.g. by card.  Noor cycles. She hates buses.\tThe café 😀 shut."
    assert said(text) == [
        "Dr. Lee paid $5.50 on Jan. 5, e.g. by card.",
        "Noor cycles. She hates buses.",
        "The café 😀 shut.",
    ]


def test_a_wrapped_line_is_one_sentence():
    wrapped = "The landlord has agreed to repaint the kitchen before we move in\r\nand to replace the boiler."
    assert said(f"{wrapped}\r\nRent is 900") == [" ".join(wrapped.split()), "Rent is 900"]


@pytest.mark.parametrize("code", ["./gradlew test", "`../run.sh`", "fmt.Println", ".NET", "https://example.org/a?Id=7"])
def test_a_stop_inside_a_path_or_a_name_in_code_ends_no_sentence(code):
    assert said(f"Always use {code} here. Nothing else works.") == [f"Always use {code} here.", "Nothing else works."]


def test_text_without_spaces_is_cut_at_its_own_stops():
    assert said("他把护照忘在出租车上了。母は毎週水泳に通っています。") == [
        "他把护照忘在出租车上了。",
        "母は毎週水泳に通っています。",
    ]


def test_markdown_keeps_headings_rows_and_code_with_what_explains_them():
    code = "```sh\nmake all. Then\n\nmake test\n```"
    text = f"# Fleet\nTwo vans run.\n\n| Van | Fuel |\n|---|:-:|\n| Blue | a\\|b |\n| Red | |\n| Grey | ██░ |\n\n{code}"
    assert said(text) == [
        f"Fleet: {each}" for each in ("Two vans run.", "Van: Blue; Fuel: a|b", "Van: Red", "Van: Grey; Fuel: ██░", code)
    ]


def test_list_entries_keep_the_line_that_introduces_them():
    text = "Ana is allergic to:\n- nuts\n- shellfish\n\nBo is not.\n- a stray entry"
    assert said(text) == ["Ana is allergic to: nuts", "Ana is allergic to: shellfish", "Bo is not.", "a stray entry"]


USER = {"role": "user", "content": 'I say "thé" 😀'}
AGENT = {"role": "assistant", "content": [{"type": "image"}, {"type": "text", "text": "Noted, tea."}]}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([USER, AGENT]),
        json.dumps([USER, AGENT], indent=2, ensure_ascii=False),
        json.dumps([[USER], [AGENT, {"role": "assistant", "content": None}]]),
        json.dumps([[USER]]) + "\n" + json.dumps([[AGENT]]),
        json.dumps({"id": "s-1", "messages": [USER | {"content": "User: " + USER["content"]}, AGENT]}),
        json.dumps([{"speaker": "User", "text": USER["content"]}, {"role": "assistant", "parts": AGENT["content"]}]),
    ],
)
def test_json_transcripts_read_as_dialogue(text):
    assert said(text) == ['User: I say "thé" 😀', "Assistant: Noted, tea."]
    assert [statement.from_agent for statement in split_statements(text, 3000)] == [False, True]


def test_words_beside_the_messages_and_inside_a_tool_result_are_kept():
    result = {"role": "tool", "content": [{"type": "tool_result", "content": "3 seats left"}]}
    assert said(json.dumps({"title": "Trip to Oslo", "messages": [result]})) == ["Trip to Oslo", "Tool: 3 seats left"]


@pytest.mark.parametrize("stamp", ["2024-04-01T22:40:00Z", 1712011200, 1712011200000])
def test_a_json_message_has_its_own_time(stamp):
    assert times(json.dumps([USER | {"timestamp": stamp}])) == [datetime(2024, 4, 1, 22, 40, tzinfo=UTC)]


@pytest.mark.parametrize("unit", ["a ", "好", "好。", '{"role":'])
def test_a_huge_line_is_read_a_window_at_a_time(unit, monkeypatch):
    """The sentence library is quadratic in what it is shown, so this is what keeps the cost linear."""
    shown, find = [], sentences.sentencex.get_sentence_boundaries
    monkeypatch.setattr(
        sentences.sentencex, "get_sentence_boundaries", lambda code, text: shown.append(len(text)) or find(code, text)
    )
    text = "x" + unit * (40_000 // len(unit))
    statements = split_statements(text[1:] if unit in ("[", '{"role":') else text, 3000)
    assert max(shown) <= sentences.WINDOW
    assert sum(shown) < 3 * len(text)
    assert sum(statement.end - statement.start for statement in statements) > 0.95 * len(text)


FRAGMENTS = ["Ana: ", "Bo: ", "User: ", "\n", "\r\n", "\n\n", " ", "\t", ". ", "。", '"', "# ", "```", "- ", "|", ":"]
WORDS = ["tide", "Noor", "She ", "42", "护照", "é", "😀", "ok", "█", "\u2028", "\x1c", "\\"]
plain_texts = st.lists(st.sampled_from(FRAGMENTS + WORDS) | st.text(max_size=4), max_size=60).map("".join)
transcripts = st.builds(
    json.dumps,
    st.lists(st.fixed_dictionaries({"role": st.just("user"), "content": plain_texts}), min_size=1, max_size=3),
    ensure_ascii=st.booleans(),
)


@settings(max_examples=300)
@given((plain_texts | transcripts).filter(str.strip), st.sampled_from([12, 13, 40, 3000]))
def test_chunks_end_to_end_are_the_text_and_none_passes_its_size(text, size):
    statements = split_statements(text, size)
    pieces = pack(text, statements, size)
    assert "".join(piece.source for piece in pieces) == text
    assert all(0 < len(piece.source.strip()) <= size for piece in pieces)
    placed = [piece.source[each.start : each.end] for piece in pieces for each in piece.statements]
    assert placed == [text[each.start : each.end] for each in statements]
    edges = [edge for each in statements for edge in (each.start, each.end)]
    assert edges == sorted(edges)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*FRAGMENTS, "tide ", "42 "]), max_size=60), st.sampled_from([20, 3000]), st.booleans())
def test_no_word_is_dropped_and_blanking_a_statement_takes_its_words(fragments, size, as_json):
    numbered = [f"w{number}x " if part == "tide " else part for number, part in enumerate(fragments)]
    words = [part.strip() for part in numbered if part.startswith("w")]
    text = json.dumps([{"role": "user", "content": "".join(numbered)}]) if as_json else "".join(numbered)
    statements = split_statements(text, size)
    kept = " ".join(said(text, size))
    headings = " ".join(line for line in "".join(numbered).split("\n") if "# " in line)  # a bare one makes nothing
    assert [word for word in words if word not in kept + headings] == []
    for statement in statements:
        rest = blank(text, [(statement.start, statement.end)])
        assert all(word in statement.text for word in words if word not in rest)


def test_a_lead_in_stays_when_no_words_follow_it():
    assert said("My mood this week:\n🙂") == ["My mood this week:"]


@given(st.lists(st.tuples(st.sampled_from(['[{"a": 1}]', ' [{"b": 2}] ', "[[{}]]", "[]", "a"]), st.booleans())))
def test_joining_items_at_once_equals_appending_them_in_turn(parts):
    items = [Item(text=text, said_at=None, appended=appended) for text, appended in parts]
    text = ""
    for item in items:
        text = join_items([item], onto=text)
    assert join_items(items) == text
