"""The rules, and verdicts on tool calls."""
