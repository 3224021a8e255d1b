/* Demangling, and its limits. */
#include "base/text.h"
#include "dwarf/name_match.h"
#include "elf/demangle.h"
#include "unit.h"

static void assert_demangles(const char *name, enum demangle_style style, const char *expected)
{
	AUTO_FREE char *result = demangle(name, style);
	assert_string_equal(result, expected);
}

TEST(cxx_names_keep_their_suffixes)
{
	assert_demangles("_ZN2ns3BoxIiE3runEi", DEMANGLE_SHORT, "ns::Box<int>::run");
	assert_demangles("_ZN2ns3BoxIiE3runEi", DEMANGLE_FULL, "ns::Box<int>::run(int)");
	assert_demangles("_ZNK2ns1A4sizeEv", DEMANGLE_SHORT, "ns::A::size");
	assert_demangles("_Z3maxIiET_S0_S0_", DEMANGLE_SHORT, "max<int>");
	assert_demangles("_ZN2ns4workEi.part.0.cold", DEMANGLE_SHORT, "ns::work.part.0.cold");
	assert_demangles("_Znwm@plt", DEMANGLE_SHORT, "operator new@plt");
	assert_demangles("_ZL4worki.llvm.123456.cold", DEMANGLE_SHORT, "work.cold");
}

TEST(rust_names_lose_their_hashes)
{
	const char *legacy =
		"_ZN41_$LT$app..Queue$u20$as$u20$app..Drain$GT$4next17h0123456789abcdefE";
	assert_demangles(legacy, DEMANGLE_SHORT, "<app::Queue as app::Drain>::next");
	assert_demangles("_ZN3app4step17h0123456789abcdefE.llvm.99", DEMANGLE_SHORT, "app::step");
	assert_demangles("_ZN3app4step17h0123456789abcdefE", DEMANGLE_FULL,
			 "app::step::h0123456789abcdef");
	assert_demangles("_RNvNtCs1234_3app4work4step", DEMANGLE_SHORT, "app::work::step");
	assert_demangles("_RNvCs3khFGVVB1ep_5store6lookup", DEMANGLE_SHORT, "store::lookup");
	assert_demangles("_RNvCs1_3app10PDGmodel_x", DEMANGLE_SHORT, "app::PDGmodel_x");
}

TEST(other_names_are_copied)
{
	static const char *const names[] = {"",	 "_",	   "_Z",       "_R",	  "main",
					    "i", "_Zebra", "_RUNTIME", "a.(*b).c"};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		assert_demangles(names[i], DEMANGLE_FULL, names[i]);
}

TEST(a_name_of_several_kilobytes_is_demangled)
{
	AUTO_TEXT struct text name = {0}, expected = {0};
	text_append(&name, "_ZN");
	for (int i = 0; i < 200; i++) {
		text_append(&name, "12long_context");
		text_append(&expected, "long_context::");
	}
	text_append(&name, "3runEv");
	text_append(&expected, "run");
	assert_demangles(text_string(&name), DEMANGLE_SHORT, text_string(&expected));
}

TEST(names_that_would_take_for_ever_are_copied)
{
	/* Each type holds the one before it twice, inside a pack that is searched before printing.
	 */
	AUTO_TEXT struct text doubling = {0}, deep = {0};
	text_append(&doubling, "_Z1fIDp1BI1AIiE");
	for (const char *digit = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		text_printf(&doubling, "S1_IS%c_S%c_E", *digit, *digit);
	text_append(&doubling, "EEvv");
	text_append(&deep, "_Z1fI");
	for (int i = 0; i < 8000; i++)
		text_append(&deep, "P");
	text_append(&deep, "iEvv");

	const char *names[] = {text_string(&doubling), text_string(&deep),
			       "_RNvMINvC1a1bFGZZZZZZZZZ_EuEu1c"};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		assert_demangles(names[i], DEMANGLE_SHORT, names[i]);
		assert_demangles(names[i], DEMANGLE_FULL, names[i]);
	}
}

TEST(a_demangled_name_has_the_stem_that_dwarf_uses)
{
	static const char *const names[] = {"std::sys::run::<i32>", "ns::Box<int>::run<long>",
					    "<app::Meter>::run::<a::B>",
					    "app::<impl a::T for u8>::run"};
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		AUTO_FREE char *stem = name_stem(names[i]);
		assert_string_equal(stem, "run");
	}
}
