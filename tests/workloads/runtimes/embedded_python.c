/* A Python that is all in libpython, as Red Hat's and those of most container images are. */
int Py_BytesMain(int argc, char **argv);

int main(int argc, char **argv)
{
	return Py_BytesMain(argc, argv);
}
