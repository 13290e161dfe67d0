"""One session of a real Hermes agent: a turn for each line of input. Its settings are those in the home folder."""

import os
import sys

from hermes_cli.plugins import discover_plugins
from run_agent import AIAgent

discover_plugins()
agent = AIAgent(
    provider="custom",
    base_url=os.environ["OPENAI_BASE_URL"],
    api_key=os.environ["OPENAI_API_KEY"],
    model="scripted",
    enabled_toolsets=["memory"],
    session_id=sys.argv[1],
    quiet_mode=True,
    skip_context_files=True,
)
history = []
for line in sys.stdin:
    result = agent.run_conversation(line.strip(), conversation_history=history)
    history = result["messages"]
    print("\nAnswer:", result["final_response"], flush=True)
agent.shutdown_memory_provider(history)
agent.close()
