import os

from hindsight_client import Hindsight

bank = "my-agent"

with Hindsight(
    base_url="http://127.0.0.1:8888",
    api_key=os.environ["HINDSIGHT_API_KEY"],
) as client:
    client.retain(bank, "Mara runs Node 20 on Debian.")
    for memory in client.recall(bank, "What does Mara run?").results:
        print(memory.text)
    print(client.reflect(bank, "What does Mara run?").text)
