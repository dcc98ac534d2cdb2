var int: rule_half = k div 2;
