import os

from agno.agent import Agent
from agno.models.openai import OpenAIChat
from hindsight_agno import HindsightTools, memory_instructions
from hindsight_client import Hindsight

client = Hindsight(
    base_url="http://127.0.0.1:8888",
    api_key=os.environ["HINDSIGHT_API_KEY"],
)


def ask(user_id: str, message: str) -> str:
    """Each user has a bank, which has the user's id."""
    agent = Agent(
        model=OpenAIChat(id="gpt-4o-mini"),
        tools=[HindsightTools(client=client)],
        instructions=[memory_instructions(client=client, bank_id=user_id, query=message)],
        telemetry=False,
    )
    return agent.run(message, user_id=user_id).content


if __name__ == "__main__":
    with client:
        print(ask("my-agent", "Remember that Mara runs Node 20 on Debian."))
        print(ask("my-agent", "What does Mara run?"))
