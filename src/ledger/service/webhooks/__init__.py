"""Register webhooks, and deliver their messages behind the writes."""
