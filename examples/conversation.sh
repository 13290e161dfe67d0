curl "http://127.0.0.1:8888/v1/default/banks/my-agent/conversations/chat-7/messages" \
  -H "Authorization: Bearer $HINDSIGHT_API_KEY" \
  -H 'Content-Type: application/json' \
  -d '{"role": "user", "content": "Where is my parcel?", "tags": ["user:mara"]}'

curl "http://127.0.0.1:8888/v1/default/banks/my-agent/conversations/chat-7?limit=10&sortOrder=asc" \
  -H "Authorization: Bearer $HINDSIGHT_API_KEY"
