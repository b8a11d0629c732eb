"""Reports and exports, as the command line and Slack both offer them."""
