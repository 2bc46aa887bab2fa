export const PLAN_FILE = 'docs/superpowers/plans/2026-01-05-greeter.md';
export const PLAN_RUN = '2026-01-05-greeter';

export const PLAN = `# Greeter Implementation Plan

> **For agentic workers:** REQUIRED SUB-SKILL: Use superpowers:executing-plans to implement this plan task-by-task.

**Goal:** Greet people by name.

**Spec:** \`docs/greeter-design.md\`

### Task 1: Greeting

**Files:**
- Create: \`src/greet.js\`

- [ ] **Step 1: Write greet, which says good morning**

- [ ] **Step 2: Commit**

\`\`\`bash
git add src/greet.js
git commit -m "feat: add a greeting"
\`\`\`

### Task 2: Farewell

**Files:**
- Create: \`src/farewell.js\`

- [ ] **Step 1: Write farewell, which says good night**

### Task 3: Politeness

**Files:**
- Modify: \`src/greet.js\`

- [ ] **Step 1: Add the word please**

- [ ] **Step 2: Commit**

\`\`\`bash
git commit -am "feat: be polite"
\`\`\`
`;
