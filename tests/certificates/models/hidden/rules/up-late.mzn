var int: rule_half = if k < 6 then k div 2 else (k + 1) div 2 endif;
