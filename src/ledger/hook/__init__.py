"""The hook, which Claude Code and Codex run to keep a session's turns and to get its context.

It runs before each prompt, so storing a turn must load neither the service nor the settings.
"""
