curl "http://127.0.0.1:8888/v1/default/banks/my-agent/memories" \
  -H "Authorization: Bearer $HINDSIGHT_API_KEY" \
  -H 'Content-Type: application/json' \
  -d '{"items": [{"content": "Mara runs Node 20 on Debian."}]}'

curl "http://127.0.0.1:8888/v1/default/banks/my-agent/memories/recall" \
  -H "Authorization: Bearer $HINDSIGHT_API_KEY" \
  -H 'Content-Type: application/json' \
  -d '{"query": "What does Mara run?"}'
