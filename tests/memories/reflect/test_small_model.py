"""A model's answer is checked. The bad ones here are of the kinds that SmolLM2-1.7B gave on llama.cpp."""

import re

import pytest

from tests.harness import ok
from tests.memories.language.llm.scripted import Reply
from tests.memories.reflect.steps import build, cited, number_of, reflect, shown, step

SAID = {
    "penicillin": "User: I am allergic to penicillin.",
    "vegetarian": "User: I am a vegetarian.",
    "Leeds": "User: I live in Leeds.",
    "900": "User: My rent was 900 a month at first.",
    "1050": "User: My rent is now 1050 a month.",
    "Oscar": "User: My brother Oscar plays the drums.",
}
ALLERGY = "What is Nadia allergic to?"


@pytest.fixture
def nadia(new_model_bank):
    bank = new_model_bank()
    bank.configure(enable_observations=False)
    bank.retain(*({"content": f"{text}\nAssistant: Okay!", "tags": ["user:nadia"]} for text in SAID.values()))
    return bank


def answering(text, **fields):
    """Each `{word}` cites the memory that holds it, after a search for it if need be."""
    words = re.findall(r"(?<!{){n?(\w+)}", text)

    def reply(request):
        if unseen := [word for word in words if word not in str(shown(request)["memories"])]:
            return step("recall", query=unseen[0])
        numbers = {name: f"[{number_of(request, word)}]" for word in words for name in (word, f"n{word}")}
        return step(answer=text.format_map(numbers), **fields)

    return reply


def test_a_bad_answer_gives_way_to_the_local_one(nadia, model):
    for question, said, cause in [
        (ALLERGY, "Nadia is allergic to shellfish {penicillin}.", "does not follow"),
        (ALLERGY, "Nadia is allergic to penicillin and shellfish {penicillin}.", "does not follow"),
        (ALLERGY, "Avoid prawns, because you are allergic to shellfish {penicillin}.", "does not follow"),
        (ALLERGY, "Nadia is allergic to penicillin {penicillin}. " * 4, "repeating"),
        (ALLERGY, "{{1}}", "cited no memory"),
        (ALLERGY, "Nadia lives in Leeds {Leeds}.", "did not answer"),
        ("Where does Nadia live?", "User is a vegetarian {Leeds}{vegetarian}{penicillin}.", "did not answer"),
        ("What car does Nadia drive?", "Nadia drives the Nissan Leaf {Leeds}.", "name, number or date"),
        ("What car does Nadia drive?", "Nadia lives in Leeds {Leeds}.", "did not answer"),
        ("What is Oscar allergic to?", "Oscar is allergic to penicillin {penicillin}.", "language model"),
        ("What is Oscar allergic to?", "Penicillin {penicillin}.", "did not answer"),
        ("Am I allergic to latex?", "Yes, you are allergic to penicillin {penicillin}.", "did not answer"),
        ("Where do I live?", "My home is in Leeds {Leeds}.", "as if it were the user"),
        ("Where do I live?", "User: You live in Leeds {Leeds}.", "as if it were the user"),
        ("Which drums does Oscar own?", "Oscar is a drummer {Oscar}.", "did not answer"),
        ("How much is my rent?", "Your rent is 1500 a month {n1050}.", "name, number or date"),
    ]:
        model.default = lambda request: Reply(status=401)
        local = reflect(nadia, question)
        model.default = answering(said)
        answer = reflect(nadia, question)
        assert (answer["mode"], answer["text"]) == ("quoted", local["text"]), said
        assert cause in answer["fallback_reason"], said


def test_advice_and_reasoning_that_follow_from_the_evidence_pass(nadia, model):
    for question, said in [
        (ALLERGY, "Nadia is allergic to penicillin {penicillin}."),
        (
            "What should I tell my dentist?",
            "You are allergic to penicillin {penicillin}, so ask for another antibiotic.",
        ),
        ("Where should we eat?", "Since you are a vegetarian {vegetarian}, a steakhouse would be a poor choice."),
        ("Can I take penicillin?", "No. You are allergic to it {penicillin}. Tell the doctor."),
        ("How much did my rent go up?", "Your rent went up by 150 a month {n900}{n1050}."),
        (
            "What present for Oscar?",
            "**Ideas**\n\n- Oscar plays the drums {Oscar}.\n- New drumsticks would be a good gift.",
        ),
    ]:
        model.default = answering(said)
        answer = reflect(nadia, question)
        assert (answer["mode"], answer["fallback_reason"]) == ("llm", None), said
        assert answer["text"].split()[:2] == said.split()[:2]


def test_one_bad_claim_is_taken_out_and_the_reply_says_so(nadia, model):
    model.default = answering("You are allergic to penicillin {penicillin}.\n\n**Pets**\n- You keep a parrot {Leeds}.")
    answer = reflect(nadia, ALLERGY)
    assert (answer["mode"], answer["text"], cited(answer)) == (
        "llm",
        "You are allergic to penicillin [1].",
        [SAID["penicillin"]],
    )
    assert answer["fallback_reason"].startswith("1 of the language model's statements failed")


@pytest.mark.parametrize("citation", ["", " {Leeds}"])
def test_a_true_claim_is_given_the_citation_that_it_lacked(nadia, model, citation):
    model.default = answering(f"Nadia is allergic to penicillin.{citation}")
    answer = reflect(nadia, ALLERGY)
    assert (answer["text"], cited(answer)) == ("Nadia is allergic to penicillin. [1]", [SAID["penicillin"]])


def test_a_copied_memory_in_another_language_is_no_answer_to_something_else(nadia, model):
    nadia.retain(f"User: {(said := 'Mi hermana va a tener un bebé en febrero.')}")
    model.default = answering(f"{said} {{hermana}}")
    answer = reflect(nadia, "What car do I drive?")
    assert (answer["declined"], "did not answer" in answer["fallback_reason"]) == (True, True)


def test_a_number_from_another_language_needs_the_local_answer_too(nadia, model):
    nadia.retain("Assistant: Renfe AVE 3092, el martes a las 9:30.", "User: Meine Miete für die Garage ist 85 Euro.")
    model.default = answering("The ticket's booking reference is 3092 {Renfe}.")
    assert reflect(nadia, "What is my booking reference?")["mode"] == "quoted"
    model.default = answering("The rent for the garage is 85 euros {Garage}.")
    assert reflect(nadia, "How much is the rent for the garage?")["mode"] == "llm"


def test_an_option_that_was_not_picked_is_no_answer(model_bank, model):
    model_bank.retain("User: need a vet\nAssistant: 1) Dr. Ames, 2) Dr. Boyd. Which one?\nUser: the second one")
    for said in ("The user went to Dr. Ames {second}.", "The user went to Dr. Ames."):
        model.default = answering(said)
        assert reflect(model_bank, "Which vet did I go to?")["mode"] == "quoted"


def test_what_has_changed_may_be_told_only_as_the_past(model_bank, model):
    for text, year in (("Ada lives in Cork.", 2020), ("Ada has moved to Ghent.", 2024)):
        model_bank.retain(text, timestamp=f"{year}-03-01T10:00:00Z")
    model.queue('{"decisions": []}')
    model_bank.consolidate()
    model.default = answering("Ada lives in Cork {Cork}.")
    assert "has changed" in reflect(model_bank, "Where does Ada live?")["fallback_reason"]
    model.default = answering("Ada has moved to Ghent {Ghent}. Before that, Ada lived in Cork {Cork}.")
    assert reflect(model_bank, "Where does Ada live?")["fallback_reason"] is None


def test_a_mental_model_holds_no_less_than_the_local_one(nadia, model):
    profile = "Give me a profile of this user."
    model.default = answering("Nadia is a lawyer from Boston {Leeds}.")
    invented = build(nadia, "invented", profile)
    assert "name, number or date" in invented["reflect_response"]["fallback_reason"]
    model.default = answering("Nadia lives in Leeds {Leeds}.")
    ok(nadia.delete("/mental-models/invented"))
    brief = build(nadia, "brief", profile)["content"]
    assert brief.startswith("Nadia lives in Leeds [1].")
    assert all(word in text for word in ("penicillin", "vegetarian") for text in (brief, invented["content"]))
    assert "Boston" not in invented["content"]
    assert "penicillin" in str(shown(model.requests[-1])["memories"])


@pytest.mark.parametrize(("written", "calls"), [(1000, 1), (20, 2)])
def test_an_answer_that_was_cut_off_is_asked_for_again_unless_the_model_was_looping(nadia, model, written, calls):
    model.reset()
    model.queue(Reply('{"answer": "Nadia is allergic. Nadia is', cut_off=True, output_tokens=written))
    model.default = answering("Nadia is allergic to penicillin {penicillin}.")
    answer = reflect(nadia, "What am I allergic to?", max_tokens=600)
    assert (len(model.requests), answer["mode"]) == (calls, "llm" if calls > 1 else "quoted")
    assert "penicillin" in answer["text"]
