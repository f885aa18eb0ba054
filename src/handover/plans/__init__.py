"""Plans: Markdown files that a person approves, and that outlive an agent's context."""
