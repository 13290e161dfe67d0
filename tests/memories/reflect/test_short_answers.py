"""Answers that the local reader finds, or that are worked out from them."""

import json
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from documents.splitting.replies import picked_from
from memories.reflect.markup import as_html, escape_markdown
from memories.reflect.question import Form, parse
from memories.reflect.reading.models import READER
from memories.reflect.reading.times import period_in_words
from memories.reflect.reading.updates import given_the_answer
from memories.reflect.reading.verdicts import as_claim
from memories.reflect.reading.voices import retell
from tests.memories.reflect.steps import build, cited, reflect

NOW = "2025-09-01T12:00:00Z"


def chat(bank, day, *turns):
    roles = ("user", "assistant")
    content = json.dumps([{"role": roles[at % 2], "content": text} for at, text in enumerate(turns)])
    bank.retain(content, timestamp=f"2025-{day}T10:00:00Z")


def ask(bank, question, **fields):
    return reflect(bank, question, query_timestamp=NOW, **fields)


def test_it_opens_with_the_current_value_and_then_the_earlier(bank):
    bank.retain("Lucia lives in Porto.", timestamp="2022-02-01T00:00:00Z")
    bank.retain("Lucia lives in Ghent.", timestamp="2025-02-01T00:00:00Z")
    assert "nobody has settled which" in ask(bank, "Where does Lucia live?")["text"].splitlines()[0]
    bank.consolidate()
    answer = ask(bank, "Where does Lucia live?")
    assert answer["text"].splitlines()[0] == "Ghent, since February 2025 (before that, Porto) [1][2]"
    assert answer["answer"] == "Ghent"
    assert ask(bank, "Where did Lucia live before?")["answer"] == "Porto"
    assert ask(bank, "Where did Lucia live in 2022?")["answer"] == "Porto"
    content = build(bank, query="Where does Lucia live?")["content"]
    assert content.startswith("Ghent [1]\n")
    assert "Porto" not in content


def test_dates_durations_and_order_are_worked_out(bank):
    chat(bank, "05-04", "I sold the van yesterday.")
    chat(bank, "05-14", "I bought a cargo bike today.")
    chat(bank, "06-18", "We repainted the kitchen last week.")
    chat(bank, "07-01", "I have been a beekeeper since 2019.")
    for question, right in {
        "When did I sell the van?": "3 May 2025",
        "When did we repaint the kitchen?": "The week before 18 June 2025",
        "How many days passed between selling the van and buying the cargo bike?": "11 days",
        "How many months ago did I sell the van?": "About 4 months ago",
        "Did I buy the cargo bike before or after I sold the van?": "After",
        "Did I sell the van before we repainted the kitchen?": "Yes",
        "Which came first, repainting the kitchen or selling the van?": "selling the van",
        "How long have I been a beekeeper?": "About 6 years, since 2019",
    }.items():
        assert ask(bank, question)["answer"] == right, question


def test_a_day_is_the_speakers_own(bank):
    bank.retain("Ines landed in Perth yesterday.", timestamp="2025-05-04T06:00:00+10:00")
    assert ask(bank, "When did Ines land in Perth?")["answer"] == "3 May 2025"


def test_lists_counts_and_yes_or_no(bank):
    facts = "Ines plays the cello.", "Ines also plays the piano.", "Ines does not eat fish.", "Omar plays the drums."
    for fact in facts:
        bank.retain(fact)
    listed = ask(bank, "Which instruments does Ines play?")
    assert sorted(listed["answer"].replace("the ", "").split(", ")) == ["cello", "piano"]
    assert set(cited(listed)[:2]) == set(facts[:2])
    assert ask(bank, "How many instruments does Ines play?")["answer"] == "2"
    assert ask(bank, "Does Ines play the cello?")["answer"] == "Yes"
    assert ask(bank, "Does Ines eat fish?")["answer"] == "No"
    assert ask(bank, "Does Ines play chess?")["answer"] not in ("Yes", "No")


def test_each_pronoun_is_the_right_speaker(bank):
    bank.retain(
        "Ines: I adopted a greyhound called Pilot.\nOmar: Lovely! I work at the observatory.\nInes: I work at a bakery."
    )
    assert ask(bank, "What is the name of Ines's greyhound?")["answer"] == "Pilot"
    assert ask(bank, "What is the name of Omar's greyhound?")["declined"]
    assert "observatory" in ask(bank, "Where does Omar work?")["answer"]
    assert "bakery" in ask(bank, "Where do I work?", tags=["user:ines"])["answer"]
    assert "observatory" in ask(bank, "Where do I work?", tags=["user:omar"])["answer"]


def test_the_user_is_known_by_name_and_the_agent_as_you(bank):
    chat(bank, "03-02", "Hi, I'm Wanda. I teach chemistry. My brother Piet lives next door.")
    chat(bank, "03-09", "Find me a novel.", "I recommend Middlemarch.")
    chat(bank, "03-12", "I went hiking with my sister.")
    assert ask(bank, "What does Wanda teach?")["answer"] == "chemistry"
    assert ask(bank, "What does Piet teach?")["declined"]
    assert ask(bank, "Which novel did you recommend?")["answer"] == "Middlemarch"
    assert ask(bank, "Who did I go hiking with?")["answer"] == "your sister"
    assert ask(bank, "What is my blood type?")["declined"]


def test_a_question_whose_only_key_word_is_a_name_gets_its_answer(bank):
    bank.retain("Omar is Lucia's brother.", "Omar plays the drums.", "Lucia has two cats.")
    assert ask(bank, "Who is Omar?")["answer"] == "Lucia's brother"
    brief = ask(bank, "Tell me about Omar.")
    assert (brief["answer"], "drums" in brief["text"]) == (None, True)


def test_a_question_that_was_asked_is_no_evidence_for_a_yes(bank):
    chat(bank, "03-02", "what's the default branch", "The default branch is `trunk`.")
    assert "trunk" in cited(ask(bank, "Is trunk the default branch?"))[0]


def test_the_answer_is_the_turn_that_told_it_and_not_the_reply_to_that(bank):
    chat(bank, "03-02", "my cousin Piet broke his ankle playing padel", "That sounds painful. I've added a reminder.")
    assert "ankle" in ask(bank, "What did Piet break?")["text"].splitlines()[0]


def test_a_question_with_no_key_word_is_answered_if_it_is_specific(bank):
    chat(bank, "03-02", "I'm from Tampere originally")
    for day, said in enumerate(["my dentist is Dr Amin", "I keep bees", "the boiler is due a service"], start=3):
        chat(bank, f"03-{day:02}", said)
    assert ask(bank, "Where am I from?")["answer"] == "Tampere"
    whoever = ask(bank, "Who am I?")
    assert (whoever["answer"], whoever["declined"]) == (None, False)


def test_a_note_that_names_the_end_user_answers_for_them(bank):
    bank.retain("Alice works at a brewery.", "Bob lives in Turku.", tags=["user:alice"])
    for question in ("Where do I work?", "Where does Alice work?"):
        assert "brewery" in ask(bank, question, tags=["user:alice"])["answer"]
    assert ask(bank, "Where do I live?", tags=["user:alice"])["declined"]


def test_she_is_the_user_though_the_question_holds_another_name(bank):
    chat(bank, "03-04", "I bought a kayak in Bergen.")
    assert "kayak" in ask(bank, "What did she buy in Bergen?")["answer"]


def test_what_happened_in_a_month_is_told_whatever_it_was(bank):
    chat(bank, "03-04", "had an interview at the brewery today")
    chat(bank, "06-20", "sold the canoe")
    text = ask(bank, "What happened in March?")["text"]
    assert "interview" in text
    assert "canoe" not in text


def test_a_name_that_was_never_heard_is_given_whole(bank):
    chat(bank, "03-04", "got new boots this year")
    assert ask(bank, "Where am I on New Year's Eve?")["text"].endswith("No memory mentions New Year's Eve.")


def test_the_reader_finds_what_was_said_in_passing_and_not_what_was_said_of_another():
    own, anothers = "User: the Corolla failed its inspection again", "User: Tom drives a Corolla"
    pairs = [("What car does the user drive?", each) for each in (own, anothers)]
    found, other = (each.best_span(0, len(own)) for each in READER.get(600).read(pairs))
    assert "Corolla" in own[found.start : found.end]
    assert found.lead > 0 > other.lead


def test_an_ordinal_beside_the_thing_gives_the_count(bank):
    chat(bank, "03-04", "we picked up a third hen today! Doris, very loud")
    chat(bank, "04-11", "booked a table for two")
    assert ask(bank, "How many hens do I have?")["answer"] == "3"


def test_an_open_request_gets_a_brief(bank):
    rule, failure = (
        "Always sign webhook payloads before sending.",
        "The webhook sender crashed when a receiver timed out.",
    )
    chat(bank, "03-02", rule)
    chat(bank, "03-09", failure)
    chat(bank, "03-12", "We decided that the webhook sender uses httpx.")
    brief = ask(bank, "What should I know before changing the webhook sender?")
    assert brief["answer"] is None
    assert all(words in brief["text"] for words in (rule, failure, "httpx", "**Known problems**"))


def test_a_simple_schema_is_filled_field_by_field(bank):
    bank.retain(
        "Ines lives in Utrecht.", "Ines is 41 years old.", "Ines is a vegetarian.", "Ines speaks Dutch and Greek."
    )
    fields = {
        "city": {"type": "string", "description": "Where does Ines live?"},
        "age": {"type": "integer"},
        "is_vegetarian": {"type": "boolean"},
        "languages": {"type": "array", "items": {"type": "string"}},
        "blood_type": {"anyOf": [{"type": "string"}, {"type": "null"}]},
    }

    def filled(**schema):
        answer = ask(bank, "Tell me about Ines.", response_schema={"type": "object", "properties": fields} | schema)
        return answer["structured_output"] or answer["structured_output_error"]

    known = {"city": "Utrecht", "age": 41, "is_vegetarian": True, "languages": ["Dutch", "Greek"]}
    assert filled() == known | {"blood_type": None}
    assert "do not give 'shoe_size'" in filled(properties={"shoe_size": {"type": "number"}}, required=["shoe_size"])
    assert "Without a language model" in filled(properties={"home": {"type": "object"}})


@pytest.mark.parametrize(
    ("question", "form"),
    [
        ("the oven is dead again, what was the fix?", Form.FACT),
        ("Can you remind me when the boiler is serviced?", Form.WHEN),
        ("Do you know if Omar smokes?", Form.YES_OR_NO),
        ("Does Omar prefer tea or coffee?", Form.FACT),
        ("Do I have any allergies?", Form.FACT),
        ("What board games does Omar own?", Form.LIST),
        ("What class does Omar teach?", Form.FACT),
        ("How long after the wedding did they move?", Form.BETWEEN),
        ("add pagination to the orders page", Form.OPEN),
    ],
)
def test_a_questions_form(question, form):
    assert parse(question).form == form


def test_a_question_becomes_a_claim():
    assert as_claim("Is the user's sister a nurse?") == "The user's sister is a nurse."
    assert as_claim("The oven is dead. Doesn't Omar Haddad own a grill?") == "Omar Haddad own a grill."


@given(st.lists(st.sampled_from(["I", "i'm", "my", "you're", "Your", "i.e.", "tea", "I have", ",", "Ivy", "é"])))
def test_retold_words_lead_back_to_those_said(words):
    told = retell(said := " ".join(words), "Ana", "Bo")
    assert len(told.origins) == len(told.text) + 1
    assert told.origins == sorted(told.origins)
    for word in ("tea", "Ivy", "i.e."):
        assert told.text.count(word) == said.count(word)
        assert word not in said or said.startswith(word, told.origins[told.text.index(word)])


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), st.integers(0, 800))
def test_a_period_names_the_year_of_each_end(first, days):
    last = first + timedelta(days=days)
    assert {str(first.year), str(last.year)} <= set(period_in_words(first, last).split())


@given(st.text("#>-+1.) ~<*`a", min_size=1).filter(str.strip))
def test_an_answer_that_opens_a_line_stays_text(words):
    html = as_html(escape_markdown(words, starts_a_line=True) + " [1]")
    assert html.startswith("<p>")
    assert html.count("<") == 4


def test_a_change_that_is_told_in_passing_is_the_answer(bank):
    chat(bank, "02-03", "I take 20mg of lisinopril every morning", "Noted.")
    chat(bank, "02-10", "my accountant is Mr Brandt, he does my taxes", "Noted.")
    chat(bank, "05-06", "pressure still high so the doctor has put me up to 40", "Noted.")
    chat(bank, "06-12", "my brother has a new dentist, Dr Osei", "Noted.")
    dose = ask(bank, "What dose of lisinopril do I take?")
    assert "40" in " ".join(cited(dose)[:2])
    assert "40" in dose["answer"] or "may have changed" in dose["text"].splitlines()[0]
    assert ask(bank, "Who is my accountant?")["text"].splitlines()[0] == "Mr Brandt [1]"


def test_the_reader_tells_a_change_of_the_known_answer_from_other_news():
    asked = given_the_answer("Who is the user's manager?", "Helga")
    turns = "User: since the reorg the user reports to Sanjay", "User: Helga is off to Sanjay's wedding on Friday"
    change, news = (each.best_span(0, 80) for each in READER.get(600).read([(asked, it) for it in turns]))
    assert turns[0][change.start : change.end] == "Sanjay"
    assert change.lead > 0 > news.lead


def test_an_option_that_was_picked_by_its_number_is_the_answer(bank):
    offer = "I found three vets: 1) Dr. Ames, 2) Dr. Boyd, 3) Dr. Cole. Which would you like?"
    chat(bank, "03-02", "need a vet", offer, "the second one")
    assert ask(bank, "Which vet did I choose?")["answer"] == "Dr. Boyd"


@pytest.mark.parametrize(
    ("reply", "entry"),
    [("the second one", "green tea"), ("3", "juice"), ("not the first", None), ("the fifth", None), ("yes", None)],
)
def test_a_reply_picks_from_a_list_in_running_text(reply, entry):
    assert picked_from("There is 1) coffee, 2) green tea, or 3) juice. Which would you like?", reply) == entry
