"""Decision rules on expected profit: allocation under limits, households and alpha."""
