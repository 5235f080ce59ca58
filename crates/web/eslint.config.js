import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["browser/**"], languageOptions: { globals: globals.browser } },
  {
    files: ["browser-tests/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      // Users' names and narration must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
