"""The real coding agents, run offline against a scripted model.

    npm install --prefix FOLDER node@22 @anthropic-ai/claude-code @openai/codex @google/gemini-cli @github/copilot
    MCPTAINT_AGENTS=FOLDER/node_modules/.bin python -m pytest tests/agents

Only that folder is searched, so a client that is installed for everyday use is never started.
"""
