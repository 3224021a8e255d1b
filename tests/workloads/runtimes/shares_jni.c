/* The native half of Shares.java: it spins, and calls back into Java. */
#include <jni.h>

JNIEXPORT jlong JNICALL Java_demo_Shares_spinInC(JNIEnv *env, jclass class, jlong count)
{
	volatile jlong total = 0;
	for (jlong i = 0; i < count; i++)
		total += i;
	jmethodID method = (*env)->GetStaticMethodID(env, class, "calledBack", "(J)J");
	return total + (*env)->CallStaticLongMethod(env, class, method, count);
}
