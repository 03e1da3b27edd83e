/** Stands in an argument for the value of a variable in an action's `secrets`. */
export const SECRET_PLACEHOLDER = /\{\{secret:(\w+)\}\}/g;
