// The empty program: a tracer's start-up and exit are all that it costs.
int main(void)
{
    return 0;
}
