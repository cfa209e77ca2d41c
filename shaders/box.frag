// Only whether any sample passes the depth test is of interest.
void main() {}
