# These agents are scripts, so the example needs no account and no network.
backends:
  scripted-implementer: { kind: command, command: [node, scripted/implementer.js] }
  scripted-reviewer-a: { kind: command, command: [node, scripted/reviewer.js, a] }
  scripted-reviewer-b: { kind: command, command: [node, scripted/reviewer.js, b] }
reviewers: [scripted-reviewer-a, scripted-reviewer-b]
gates:
  test: [node, --test]
