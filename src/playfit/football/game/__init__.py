"""Games played drive by drive, and the table of score distributions that they give."""
