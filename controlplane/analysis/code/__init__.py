"""Following Python, JavaScript, Perl and Ruby far enough to see the files that they touch."""
