/*
 * Code for made-up stacks; it is never run. Every function takes FRAME_BYTES of stack, return
 * address included, has no frame pointer, and makes its call 16 bytes from its start.
 */
#define FUNCTIONS 4096
#define FRAME_BYTES 128

	.macro	function name, outermost=0
	.globl	\name
	.type	\name, @function
	.balign	32
\name:	.cfi_startproc
	.if	\outermost
	.cfi_undefined rip
	.endif
	sub	$FRAME_BYTES - 8, %rsp
	.cfi_def_cfa_offset FRAME_BYTES
	.org	\name + 16, 0x90
	call	*%rax
	add	$FRAME_BYTES - 8, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.macro	numbered_function
	function step_\@
	.endm

	.text
	function _start, 1
	.rept	FUNCTIONS
	numbered_function
	.endr

	.section .note.GNU-stack, "", @progbits
