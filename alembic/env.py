"""Runs the migrations on the connection that bot.schema.migrate hands over."""

from alembic import context

from bot.home.schema import include_name, metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    include_name=include_name,
    render_as_batch=True,
)
context.run_migrations()
