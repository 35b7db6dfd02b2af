"""An evaluator for bash and zsh, over the syntax tree that shfmt prints."""
