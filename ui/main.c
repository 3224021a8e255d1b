/* Starts tui-top. */
int main(void)
{
	return 2;
}
