# Claude Code and Codex, for tests/clients.
once "$parts/clients" "$parts/bin/npm" install --prefix "$parts/clients" --loglevel=error \
  --ignore-scripts --no-audit --no-fund --save-exact @anthropic-ai/claude-code@2.1.361 @openai/codex@0.182.0
# Claude Code needs this one script, which puts its program in place.
"$parts/bin/node" "$parts/clients/node_modules/@anthropic-ai/claude-code/install.cjs"
launcher claude "$parts/clients/node_modules/.bin/claude"
launcher codex "$parts/clients/node_modules/.bin/codex"
