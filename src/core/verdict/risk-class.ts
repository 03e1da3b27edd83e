export const RISK_CLASSES = ["low", "moderate", "high", "critical"] as const;
export type RiskClass = (typeof RISK_CLASSES)[number];
