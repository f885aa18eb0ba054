"""`.handover/config.yaml`: its schema, and the validated settings that commands use."""
