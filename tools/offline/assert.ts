// The part of `@std/assert` that the tests use, over `node:assert`.
import node from "node:assert/strict";

export function assert(value: unknown, message?: string): asserts value {
  node.ok(value, message);
}

export const assertEquals: <T>(actual: T, expected: T, message?: string) => void = (actual, expected, message) =>
  node.deepEqual(actual, expected, ...message ? [message] : []);

export function assertMatch(actual: string, expected: RegExp, message?: string): void {
  assert(expected.test(actual), message ?? `Expected ${expected} to match:\n${actual}`);
}

export function assertNotMatch(actual: string, expected: RegExp, message?: string): void {
  assert(!expected.test(actual), message ?? `Expected ${expected} not to match:\n${actual}`);
}

export function assertStringIncludes(actual: string, expected: string, message?: string): void {
  assert(actual.includes(expected), message ?? `Expected to find "${expected}" in:\n${actual}`);
}

export function assertAlmostEquals(actual: number, expected: number, tolerance = 1e-7): void {
  assert(Math.abs(actual - expected) <= tolerance, `Expected ${actual} to be within ${tolerance} of ${expected}`);
}

type ErrorClass = new (...args: never[]) => Error;

const createErrorMatcher = (errorClass: ErrorClass, messagePart: string) => (error: unknown) =>
  error instanceof errorClass && error.message.includes(messagePart);

export function assertThrows(run: () => unknown, errorClass: ErrorClass = Error, messagePart = ""): void {
  node.throws(run, createErrorMatcher(errorClass, messagePart));
}

export function assertRejects(
  run: () => Promise<unknown>,
  errorClass: ErrorClass = Error,
  messagePart = "",
): Promise<void> {
  return node.rejects(run, createErrorMatcher(errorClass, messagePart));
}
