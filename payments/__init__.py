"""The gate, and the rails that move money once it has said yes."""
