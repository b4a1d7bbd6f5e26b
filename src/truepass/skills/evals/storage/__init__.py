"""An iteration on disk, in skill-creator's layout. `storing` writes it, and `loading.read_iteration` reads it."""
