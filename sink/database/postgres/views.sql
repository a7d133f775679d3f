-- For each view that depends on column $2 of table $1, however indirectly: the
-- statement that drops it, and those that make it again as it is. Views come
-- after the views that they read.
WITH RECURSIVE dependents (oid, depth) AS (
    SELECT r.ev_class, 1
    FROM pg_depend d
    JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = to_regclass($1) AND a.attname = $2
    UNION
    SELECT r.ev_class, v.depth + 1
    FROM dependents v
    JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = v.oid
    JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    WHERE r.ev_class <> v.oid AND v.depth < 100
), views AS (
    SELECT c.*, c.oid::regclass AS name, v.depth
    FROM (SELECT oid, max(depth) AS depth FROM dependents GROUP BY oid) v
    JOIN pg_class c USING (oid)
)
SELECT relkind = 'm' AS materialized,
       format('DROP VIEW %s', name) AS drop,
       concat_ws(E';\n',
           format('CREATE VIEW %s %s AS %s', name, 'WITH (' || array_to_string(reloptions, ', ') || ')', rtrim(pg_get_viewdef(v.oid), ';')),
           (SELECT string_agg(pg_get_triggerdef(oid), ';') FROM pg_trigger WHERE tgrelid = v.oid),
           (SELECT string_agg(pg_get_ruledef(oid), '') FROM pg_rewrite WHERE ev_class = v.oid AND rulename <> '_RETURN'),
           (SELECT string_agg(format('ALTER VIEW %s ALTER %I SET DEFAULT %s', name, attname, pg_get_expr(adbin, adrelid)), ';')
            FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = v.oid),
           format('COMMENT ON VIEW %s IS %L', name, obj_description(v.oid, 'pg_class')),
           (SELECT string_agg(format('COMMENT ON COLUMN %s.%I IS %L', name, attname, col_description(attrelid, attnum)), ';')
            FROM pg_attribute WHERE attrelid = v.oid AND col_description(attrelid, attnum) IS NOT NULL),
           format('ALTER VIEW %s OWNER TO %s', name, relowner::regrole),
           -- Default privileges must not let in anyone who was kept out.
           (SELECT string_agg(DISTINCT format('REVOKE ALL ON %s FROM %s', name, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END), ';')
            FROM pg_default_acl, aclexplode(defaclacl)),
           (SELECT string_agg(format('GRANT %s %s ON %s TO %s %s', privilege_type, '(' || quote_ident(attname) || ')', name,
                                     CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                                     CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), ';')
            FROM (SELECT NULL::name AS attname, coalesce(relacl, acldefault('r', relowner)) AS acl
                  UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = v.oid) acls, aclexplode(acl))
       ) AS restore
FROM views v
ORDER BY depth, v.oid
