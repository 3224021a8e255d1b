/* Functions as people write them by hand, for bare.c. Each counts its argument down. */
	.text
	.globl untyped, unsized, labelled, calls_local, holds_decoy, jumps_on, endless, scratch_cfa
	.type unsized, %function

#ifdef __x86_64__
#define COUNT_DOWN(label) label: dec %rdi; jnz label
untyped:
	COUNT_DOWN(.L1)
	ret
unsized:
	COUNT_DOWN(.L2)
	ret
labelled:
	jmp condition
body:	dec %rdi
condition:
	test %rdi, %rdi
	jnz body
	ret
calls_local:
	push %rbx
	sub $48, %rsp
	call local
	add $48, %rsp
	pop %rbx
	ret
local:
	COUNT_DOWN(.L3)
	ret
/* On top of its stack lies a return address that is right in all but that it is stale. */
holds_decoy:
	push %rbp
	lea .Lstale(%rip), %rbp
	push %rbp
	COUNT_DOWN(.L4)
	pop %rax
	pop %rbp
	ret
never_ran:
	call holds_decoy
.Lstale:
	ret
jumps_on:
	jmp untyped
endless:
	sub $24, %rsp
.L5:	jmp .L5

/* As in OpenSSL's AES-GCM: the CFA stays in a scratch register, across a call. */
	.type keeps_rax, %function
keeps_rax:
	.cfi_startproc
	COUNT_DOWN(.L6)
	ret
	.cfi_endproc
scratch_cfa:
	.cfi_startproc
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	and $-128, %rsp
	call keeps_rax
	mov %rax, %rsp
	.cfi_def_cfa_register %rsp
	ret
	.cfi_endproc

#else
#define COUNT_DOWN(label) label: subs x0, x0, 1; b.ne label
untyped:
	COUNT_DOWN(.L1)
	ret
unsized:
	COUNT_DOWN(.L2)
	ret
labelled:
	b condition
body:	sub x0, x0, 1
condition:
	cbnz x0, body
	ret
calls_local:
	stp x29, x30, [sp, -64]!
	mov x29, sp
	bl local
	ldp x29, x30, [sp], 64
	ret
local:
	COUNT_DOWN(.L3)
	ret
holds_decoy:
	str x30, [sp, -32]!
	adr x30, .Lstale
	COUNT_DOWN(.L4)
	ldr x30, [sp], 32
	ret
never_ran:
	bl holds_decoy
.Lstale:
	ret
jumps_on:
	b untyped
endless:
	sub sp, sp, 32
.L5:	b .L5

	.type keeps_rax, %function
keeps_rax:
	.cfi_startproc
	COUNT_DOWN(.L6)
	ret
	.cfi_endproc
scratch_cfa:
	.cfi_startproc
	mov x9, sp
	mov x10, x30
	.cfi_def_cfa_register x9
	.cfi_register x30, x10
	and sp, x9, -128
	bl keeps_rax
	mov sp, x9
	ret x10
	.cfi_endproc
#endif
	.section .note.GNU-stack, "", %progbits
