import js from "@eslint/js";

// The page's scripts share one scope, in which tsc finds what is undefined.
export default [
  js.configs.recommended,
  { languageOptions: { sourceType: "script" }, rules: { "no-undef": "off", eqeqeq: "error" } },
];
